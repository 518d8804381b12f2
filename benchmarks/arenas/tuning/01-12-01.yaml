# Eight pieces of food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 7
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 2, y: 0, z: 38}
      rotations: [135]
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
