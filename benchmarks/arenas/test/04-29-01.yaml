# Bad goals roll all around.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 2, y: 0, z: 2}
      rotations: [45]
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 34, y: 0, z: 34}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: BadGoalBounce
      positions:
      - !Vector3 {x: -1, y: 0, z: 10}
      - !Vector3 {x: -1, y: 0, z: 14}
      - !Vector3 {x: -1, y: 0, z: 18}
      - !Vector3 {x: -1, y: 0, z: 22}
      - !Vector3 {x: -1, y: 0, z: 26}
      - !Vector3 {x: -1, y: 0, z: 30}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
