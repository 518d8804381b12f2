# Three pieces of food, and the lights are mostly out.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 5
    blackouts: [10, 70, 80, 140, 150, 210, 220, 280, 290, 350, 360]
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 12, y: 0, z: 18}
      - !Vector3 {x: 22, y: 0, z: 26}
      - !Vector3 {x: 30, y: 0, z: 16}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
