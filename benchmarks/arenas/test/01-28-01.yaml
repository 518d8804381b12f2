# Yellow food mixed with bad goals.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 38, y: 0, z: 2}
      rotations: [315]
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: BadGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
